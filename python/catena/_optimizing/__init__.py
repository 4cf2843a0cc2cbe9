"""The parts behind `catena.optimizer`."""
