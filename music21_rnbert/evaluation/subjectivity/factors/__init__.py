"""Factor analysis of continuous indicators and one ordinal one."""
