"""`pressrun preview`: a report's PDF in a browser, exported again whenever its sources are saved."""
