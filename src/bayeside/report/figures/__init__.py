"""Figures that several analyses share. Each draws on the axes it is given, so importing one loads no matplotlib."""
