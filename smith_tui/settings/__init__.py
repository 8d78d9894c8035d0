"""Reading, checking and locating settings; project trust."""
