"""How early and how often rightly a model alarms."""
