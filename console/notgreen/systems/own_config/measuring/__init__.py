"""Takes the measurements that comparisons, canaries, traces and Qdrant checks share."""
