"""What files held before Smith or a command changed them."""
