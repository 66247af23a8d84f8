"""Lay out graphs, trees and trellises, and draw them as SVG."""
