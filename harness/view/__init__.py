"""`vendmarket view`: a server on loopback that shows run folders, finished or still playing. It only reads."""
