"""Labels as text, a module for each dialect."""
