"""The agents and checks that look over the rest."""
