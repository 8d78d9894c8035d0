"""Plain data: messages, events, actions, change sets and decisions. No I/O."""
