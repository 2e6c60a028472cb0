"""What a paper needs beside its figures: a methods text, a checklist and a release bundle."""
