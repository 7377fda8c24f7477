import '@fontsource-variable/inter';
import '@mantine/core/styles.css';
import '@mantine/dropzone/styles.css';
import './styles.css';
import { MantineProvider } from '@mantine/core';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { Router } from 'wouter';
import { queryClient } from './shared/api.js';
import { App } from './app.js';
import { Connection } from './parts/connection.js';
import { askBeforeNavigating } from './shared/leaving.js';
import { STYLE_NONCE, theme, themeVariables } from './shared/theme.js';

// The scroll lock of dialogs looks for its nonce under this name.
Object.assign(globalThis, { __webpack_nonce__: STYLE_NONCE });

createRoot(document.getElementById('root')!).render(
  <MantineProvider
    theme={theme}
    cssVariablesResolver={themeVariables}
    defaultColorScheme="auto"
    getStyleNonce={() => STYLE_NONCE}
  >
    <QueryClientProvider client={queryClient}>
      <Connection />
      <Router base="/console" aroundNav={askBeforeNavigating}>
        <App />
      </Router>
    </QueryClientProvider>
  </MantineProvider>,
);
