"""Labels as text: each dialect is read and written here."""
