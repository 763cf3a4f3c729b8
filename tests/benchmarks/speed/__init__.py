"""How long every public call, command and window action takes."""
