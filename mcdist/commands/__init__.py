"""The commands, as the functions that `mcdist` exports and the command line calls."""
