"""Where the user writes: the text box, its history, completion and pastes."""
