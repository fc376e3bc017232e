"""Support vector machines: the widest margin between two classes labelled −1 and +1."""
