"""The lines around the composer: activity, waiting messages and panels, key hints and status."""
