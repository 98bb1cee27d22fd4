"""What the studies show: tables, figures, verdicts and the page. No fit imports it, so an edit here refits nothing."""
