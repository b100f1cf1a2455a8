#!/bin/sh
# Builds application.c with the kernel's files, as ctxfuzz did, and runs it on QEMU.
# Semihosting lets an image read and write your files, so run only sources that you trust.
set -e
cd "$(dirname "$0")"
mkdir -p objects
