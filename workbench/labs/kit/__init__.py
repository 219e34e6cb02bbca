"""What the labs share: controls, the player, the page, uploads, links and exports."""
