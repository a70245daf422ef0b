"""The command. Its modules import the library only when a command runs, so help is quick."""
