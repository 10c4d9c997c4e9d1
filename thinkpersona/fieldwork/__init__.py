"""Work with people and with many personas: interviews, surveys, and folders of files."""
