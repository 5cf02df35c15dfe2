"""Following a text through an agent's files and chats."""
