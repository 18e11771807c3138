"""Taking the clusters away: SQL, rules, reports and pictures."""
