"""What classes read: prompt lists, corrected words, and the corpus that the readings make."""
