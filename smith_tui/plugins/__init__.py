"""The bundled plugins. Each uses only `smith_tui.api`."""
