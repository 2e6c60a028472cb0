"""The networks that answer TRIP pairs. `systems` is the way in."""
