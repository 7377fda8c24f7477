// One file, so that these share a server and a browser, which cost more to start than most of them to run.
import './flows.js';
import './billing.js';
import './campaigns.js';
import './added.js';
import './pages.js';
import './api.js';
