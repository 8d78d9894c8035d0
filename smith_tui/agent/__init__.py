"""The loop, the gate, permission rules, the conversation log, compaction and the system prompt."""
