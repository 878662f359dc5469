"""Rules that have been learnt: how they vote, how they are saved, and their use on new samples."""
