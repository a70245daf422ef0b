"""A run: plan the jobs, measure chunks of rows, reduce them to scores, explain."""
