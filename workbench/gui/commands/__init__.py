"""What the menu items do. `shell/menus.py` calls these functions by name, with the open project's view."""
