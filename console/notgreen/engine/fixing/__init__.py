"""The one gate through which every fix runs."""
