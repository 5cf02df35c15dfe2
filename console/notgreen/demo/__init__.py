"""A throwaway home full of planted faults. Each pane has a module with `plant(stage)`."""
