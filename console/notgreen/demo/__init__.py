"""A made-up box in a throwaway folder. Each pane has a module with `plant(stage)`."""
