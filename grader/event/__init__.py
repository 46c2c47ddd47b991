"""A hosted event: rules, teams, entries, the leaderboard and its web pages. It never runs uploaded code."""
