"""Running a skill on a robot."""
