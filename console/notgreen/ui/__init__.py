"""The console and the kiosk. They know a box only through `model.box.Box`."""
