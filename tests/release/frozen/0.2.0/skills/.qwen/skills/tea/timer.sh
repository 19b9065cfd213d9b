sleep 180
