"""All that a viewer has of this plugin, whichever docks are open."""
