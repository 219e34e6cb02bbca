"""Error control: κ₁, and the ways to lower it (CbC, orthogonal search, a direct minimiser)."""
