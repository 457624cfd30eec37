"""X's posts, live through tweepy and within a budget."""
