"""The search for lasting regimes: stretches with their own way of behaving, whatever brief states lie within."""
