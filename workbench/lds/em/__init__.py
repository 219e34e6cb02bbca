"""EM around any E-step: the M-step, acceleration, the loop and when it stops."""
