"use strict";
{% include "table.js" %}
{% include "outbox.js" %}
{% include "keys.js" %}
{% include "pages.js" %}
{% include "marking.js" %}
