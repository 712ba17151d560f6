"""Devices with known answers: a simulated disk and a QEMU guest. See README.md."""
