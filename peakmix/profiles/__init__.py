"""What the clusters are: their centres, traits, outcomes, quality and plots."""
