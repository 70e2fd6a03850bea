"""What every layer needs: argument checks, array types, threads and safe text."""
