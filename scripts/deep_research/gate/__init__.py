"""The validator: rules give faults, faults give the receipt. Standard library only."""
