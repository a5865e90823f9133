"""Trained policies: their architectures, their files, and how they play without torch."""
