openapi: 3.1.0
info:
  description: 'Post a matrix, and fetch its t-SNE map. There is one resource, the job.


    A parameter has one name, whether it comes as a query argument, a JSON key or a form field. One that is given
    is honoured or refused, never ignored. Every error is `application/problem+json`.

    '
  title: tsne-service
  version: 0.1.0
security:
- key: []
- {}
tags:
- name: jobs
  description: Submit, follow and remove jobs.
- name: results
  description: Fetch a job's map.
- name: operations
  description: Probes and metrics.
paths:
  /v1/jobs:
    post:
      operationId: submit_job
      summary: Make a map
      tags:
      - jobs
      parameters:
      - $ref: '#/components/parameters/Prefer'
      - $ref: '#/components/parameters/Idempotency-Key'
      - name: algorithm
        in: query
        description: 't-SNE, one of its two Gaussian forerunners, or the linear baseline. Default: `tsne`.'
        schema:
          type: string
          enum:
          - tsne
          - sne
          - symmetric_sne
          - pca
      - name: n_components
        in: query
        description: 'The map''s dimensions. Default: `2`.'
        schema:
          type: integer
          minimum: 2
          maximum: 3
      - name: perplexity
        in: query
        description: 'About how many neighbours each row attends to; a list blends several scales. auto is 30, lowered
          to fit a small input. Default: `auto`.'
        schema:
          anyOf:
          - type: string
            enum:
            - auto
          - type: number
            minimum: 1
            maximum: 10000
          - type: array
            items:
              type: number
              minimum: 1
              maximum: 10000
            minItems: 1
            maxItems: 8
      - name: metric
        in: query
        description: 'The distance between rows. precomputed takes a square matrix of distances, or a sparse graph.
          Default: `euclidean`.'
        schema:
          type: string
          enum:
          - euclidean
          - cosine
          - correlation
          - manhattan
          - chebyshev
          - hamming
          - jaccard
          - precomputed
      - name: init
        in: query
        description: 'The starting layout, or its coordinates. auto is pca, or spectral where there are no features.
          Default: `auto`.'
        schema:
          anyOf:
          - type: string
            enum:
            - auto
            - pca
            - random
            - spectral
      - name: method
        in: query
        description: 'How repulsion is summed: over all pairs, by a tree, or on a mesh (2-D only). Default: `auto`.'
        schema:
          type: string
          enum:
          - auto
          - exact
          - barnes_hut
          - fft
      - name: max_iter
        in: query
        description: 'All iterations, the exaggerated ones included. Every one of them runs. Default: `auto`.'
        schema:
          anyOf:
          - type: string
            enum:
            - auto
          - type: integer
            minimum: 1
            maximum: 100000
      - name: learning_rate
        in: query
        description: 'auto is a schedule; a number is a constant rate with the classic momentum, in scikit-learn''s
          units. Default: `auto`.'
        schema:
          anyOf:
          - type: string
            enum:
            - auto
          - type: number
            minimum: 1.0e-06
            maximum: 1000000000
      - name: early_exaggeration
        in: query
        description: 'The factor on attraction while clusters form. auto is 12 for t-SNE. Default: `auto`.'
        schema:
          anyOf:
          - type: string
            enum:
            - auto
          - type: number
            minimum: 1
            maximum: 1000
      - name: exaggeration
        in: query
        description: 'The factor on attraction afterwards. Above 1, clusters are tighter. Default: `1`.'
        schema:
          type: number
          minimum: 0.1
          maximum: 1000
      - name: dof
        in: query
        description: 't-SNE''s kernel is (1 + d²/dof)^-dof. Below 1, clusters split more finely. Default: `1`.'
        schema:
          type: number
          minimum: 0.1
          maximum: 100
      - name: standardize
        in: query
        description: 'Scale each column to unit variance first. Default: `false`.'
        schema:
          type: boolean
      - name: pca_components
        in: query
        description: Reduce to this many principal components before the search.
        schema:
          anyOf:
          - type: integer
            minimum: 1
            maximum: 1000
          - type: string
            enum:
            - none
      - name: random_state
        in: query
        description: 'The seed. The same request gives the same bytes. Default: `0`.'
        schema:
          type: integer
          minimum: 0
          maximum: 4294967295
      - name: name
        in: query
        description: Your own title for the job.
        schema:
          type: string
          minLength: 1
          maxLength: 200
      - name: ttl
        in: query
        description: Seconds to keep the job once it has ended, or forever. By default it is kept 7 days, and using
          its map or its data renews that.
        schema:
          anyOf:
          - type: integer
            minimum: 1
            maximum: 315360000
          - type: string
            enum:
            - forever
      - name: keep_data
        in: query
        description: 'false drops the input once the job ends, and with it transform and data_from. Default: `true`.'
        schema:
          type: boolean
      - name: data_from
        in: query
        description: 'A job''s id: use its data again, with no upload.'
        schema:
          type: string
          minLength: 1
          maxLength: 64
      - name: align_to
        in: query
        description: 'A job''s id: keep that map''s layout, matching rows by id, or else by equal values. Parameters
          that are not given are taken from that map.'
        schema:
          type: string
          minLength: 1
          maxLength: 64
      - name: input_format
        in: query
        description: The file's format. By default it is recognised from the content.
        schema:
          type: string
          enum:
          - csv
          - tsv
          - text
          - word2vec
          - glove
          - arff
          - libsvm
          - json
          - jsonl
          - npy
          - npz
          - parquet
          - arrow
          - mtx
          - h5ad
          - xlsx
          - xls
          - ods
          - mat
          - safetensors
          - word2vec_binary
      - name: encoding
        in: query
        description: A text file's encoding, such as gbk or cp1252.
        schema:
          type: string
          minLength: 1
          maxLength: 40
      - name: header
        in: query
        description: Whether the table's first row names its columns.
        schema:
          type: boolean
      - name: skip_rows
        in: query
        description: The number of lines above the table, blank ones included.
        schema:
          type: integer
          minimum: 0
          maximum: 1000000
      - name: delimiter
        in: query
        description: 'What separates a text table''s values: one character, tab or space.'
        schema:
          type: string
          minLength: 1
          maxLength: 5
      - name: decimal
        in: query
        description: The decimal mark.
        schema:
          type: string
          enum:
          - .
          - ','
      - name: id_column
        in: query
        description: The column that identifies the rows, by name or by position from 0; or none.
        schema:
          anyOf:
          - type: string
            minLength: 1
            maxLength: 1000
          - type: integer
      - name: label_columns
        in: query
        description: Columns to carry to the result as labels, by name or by position from 0.
        schema:
          type: array
          items:
            anyOf:
            - type: string
              minLength: 1
              maxLength: 1000
            - type: integer
          minItems: 0
          maxItems: 100000
      - name: columns
        in: query
        description: The only columns to use as features.
        schema:
          type: array
          items:
            anyOf:
            - type: string
              minLength: 1
              maxLength: 1000
            - type: integer
          minItems: 0
          maxItems: 100000
      - name: exclude_columns
        in: query
        description: Columns to leave out altogether.
        schema:
          type: array
          items:
            anyOf:
            - type: string
              minLength: 1
              maxLength: 1000
            - type: integer
          minItems: 0
          maxItems: 100000
      - name: matrix
        in: query
        description: The sheet, array, vector field, layer or obsm entry that holds the data.
        schema:
          type: string
          minLength: 1
          maxLength: 1000
      - name: transpose
        in: query
        description: 'Embed the file''s columns instead of its rows. Default: `false`.'
        schema:
          type: boolean
      - name: missing
        in: query
        description: 'What to do about an empty or NaN value: refuse the file, drop its row, or use its column''s
          mean. Default: `error`.'
        schema:
          type: string
          enum:
          - error
          - drop
          - mean
      - name: wait
        in: query
        description: Hold the request for up to this many seconds, until the job ends.
        schema:
          type: number
          minimum: 0
          maximum: 60
      - name: dry_run
        in: query
        description: 'Read and check the request and estimate it, but queue nothing. Default: `false`.'
        schema:
          type: boolean
      responses:
        '200':
          description: 'With dry_run: what would be done. Nothing is queued.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DryRun'
        '201':
          description: The job ended within the wait.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          headers:
            Location:
              description: The job's path.
              required: true
              schema:
                type: string
        '202':
          description: The job is accepted.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          headers:
            Location:
              description: The job's path.
              required: true
              schema:
                type: string
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '414':
          $ref: '#/components/responses/UrlTooLong'
        '422':
          $ref: '#/components/responses/Invalid'
        '429':
          $ref: '#/components/responses/TooMany'
        '503':
          $ref: '#/components/responses/Unavailable'
      requestBody:
        description: JSON, a file of any format (recognised by its content), or a form with the file.
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/FitRequest'
            example:
              data:
              - - 1
                - 2
                - 3
              - - 4
                - 5
                - 6
              - - 7
                - 8
                - 10
              ids:
              - a
              - b
              - c
              labels:
              - x
              - x
              - y
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/Form'
    get:
      operationId: list_jobs
      summary: List your jobs, newest first
      tags:
      - jobs
      parameters:
      - name: status
        in: query
        description: Only jobs in this state.
        schema:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
      - name: limit
        in: query
        description: 'The most jobs on a page. Default: `50`.'
        schema:
          type: integer
          minimum: 1
          maximum: 200
      - name: cursor
        in: query
        description: The previous page's next_cursor.
        schema:
          type: string
          minLength: 1
          maxLength: 100
      responses:
        '200':
          description: A page of jobs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobList'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '414':
          $ref: '#/components/responses/UrlTooLong'
        '422':
          $ref: '#/components/responses/Invalid'
        '503':
          $ref: '#/components/responses/Unavailable'
  /v1/jobs/{id}:
    get:
      operationId: get_job
      summary: Read a job, or wait for its end
      tags:
      - jobs
      parameters:
      - $ref: '#/components/parameters/id'
      - $ref: '#/components/parameters/Prefer'
      - name: wait
        in: query
        description: Hold the request for up to this many seconds, until the job ends.
        schema:
          type: number
          minimum: 0
          maximum: 60
      responses:
        '200':
          description: The job.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '414':
          $ref: '#/components/responses/UrlTooLong'
        '422':
          $ref: '#/components/responses/Invalid'
        '429':
          $ref: '#/components/responses/TooMany'
        '503':
          $ref: '#/components/responses/Unavailable'
    delete:
      operationId: delete_job
      summary: Stop a job, and remove it with its data
      tags:
      - jobs
      parameters:
      - $ref: '#/components/parameters/id'
      responses:
        '204':
          description: Removed.
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '414':
          $ref: '#/components/responses/UrlTooLong'
        '422':
          $ref: '#/components/responses/Invalid'
        '503':
          $ref: '#/components/responses/Unavailable'
  /v1/jobs/{id}/cancel:
    post:
      operationId: cancel_job
      summary: Stop a job, unless it has ended
      tags:
      - jobs
      parameters:
      - $ref: '#/components/parameters/id'
      responses:
        '200':
          description: The job.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '414':
          $ref: '#/components/responses/UrlTooLong'
        '422':
          $ref: '#/components/responses/Invalid'
        '503':
          $ref: '#/components/responses/Unavailable'
  /v1/jobs/{id}/transform:
    post:
      operationId: transform
      summary: Place new rows on this job's map
      tags:
      - jobs
      parameters:
      - $ref: '#/components/parameters/id'
      - $ref: '#/components/parameters/Prefer'
      - $ref: '#/components/parameters/Idempotency-Key'
      - name: name
        in: query
        description: Your own title for the job.
        schema:
          type: string
          minLength: 1
          maxLength: 200
      - name: ttl
        in: query
        description: Seconds to keep the job once it has ended, or forever. By default it is kept 7 days, and using
          its map or its data renews that.
        schema:
          anyOf:
          - type: integer
            minimum: 1
            maximum: 315360000
          - type: string
            enum:
            - forever
      - name: keep_data
        in: query
        description: 'false drops the input once the job ends, and with it transform and data_from. Default: `true`.'
        schema:
          type: boolean
      - name: input_format
        in: query
        description: The file's format. By default it is recognised from the content.
        schema:
          type: string
          enum:
          - csv
          - tsv
          - text
          - word2vec
          - glove
          - arff
          - libsvm
          - json
          - jsonl
          - npy
          - npz
          - parquet
          - arrow
          - mtx
          - h5ad
          - xlsx
          - xls
          - ods
          - mat
          - safetensors
          - word2vec_binary
      - name: encoding
        in: query
        description: A text file's encoding, such as gbk or cp1252.
        schema:
          type: string
          minLength: 1
          maxLength: 40
      - name: header
        in: query
        description: Whether the table's first row names its columns.
        schema:
          type: boolean
      - name: skip_rows
        in: query
        description: The number of lines above the table, blank ones included.
        schema:
          type: integer
          minimum: 0
          maximum: 1000000
      - name: delimiter
        in: query
        description: 'What separates a text table''s values: one character, tab or space.'
        schema:
          type: string
          minLength: 1
          maxLength: 5
      - name: decimal
        in: query
        description: The decimal mark.
        schema:
          type: string
          enum:
          - .
          - ','
      - name: id_column
        in: query
        description: The column that identifies the rows, by name or by position from 0; or none.
        schema:
          anyOf:
          - type: string
            minLength: 1
            maxLength: 1000
          - type: integer
      - name: label_columns
        in: query
        description: Columns to carry to the result as labels, by name or by position from 0.
        schema:
          type: array
          items:
            anyOf:
            - type: string
              minLength: 1
              maxLength: 1000
            - type: integer
          minItems: 0
          maxItems: 100000
      - name: columns
        in: query
        description: The only columns to use as features.
        schema:
          type: array
          items:
            anyOf:
            - type: string
              minLength: 1
              maxLength: 1000
            - type: integer
          minItems: 0
          maxItems: 100000
      - name: exclude_columns
        in: query
        description: Columns to leave out altogether.
        schema:
          type: array
          items:
            anyOf:
            - type: string
              minLength: 1
              maxLength: 1000
            - type: integer
          minItems: 0
          maxItems: 100000
      - name: matrix
        in: query
        description: The sheet, array, vector field, layer or obsm entry that holds the data.
        schema:
          type: string
          minLength: 1
          maxLength: 1000
      - name: transpose
        in: query
        description: 'Embed the file''s columns instead of its rows. Default: `false`.'
        schema:
          type: boolean
      - name: missing
        in: query
        description: 'What to do about an empty or NaN value: refuse the file, drop its row, or use its column''s
          mean. Default: `error`.'
        schema:
          type: string
          enum:
          - error
          - drop
          - mean
      - name: wait
        in: query
        description: Hold the request for up to this many seconds, until the job ends.
        schema:
          type: number
          minimum: 0
          maximum: 60
      - name: dry_run
        in: query
        description: 'Read and check the request and estimate it, but queue nothing. Default: `false`.'
        schema:
          type: boolean
      responses:
        '200':
          description: 'With dry_run: what would be done. Nothing is queued.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DryRun'
        '201':
          description: The job ended within the wait.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          headers:
            Location:
              description: The job's path.
              required: true
              schema:
                type: string
        '202':
          description: The job is accepted.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          headers:
            Location:
              description: The job's path.
              required: true
              schema:
                type: string
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '414':
          $ref: '#/components/responses/UrlTooLong'
        '422':
          $ref: '#/components/responses/Invalid'
        '429':
          $ref: '#/components/responses/TooMany'
        '503':
          $ref: '#/components/responses/Unavailable'
      requestBody:
        description: JSON, a file of any format (recognised by its content), or a form with the file.
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TransformRequest'
            example:
              data:
              - - 1
                - 2
                - 3
              - - 4
                - 5
                - 6
              - - 7
                - 8
                - 10
              ids:
              - a
              - b
              - c
              labels:
              - x
              - x
              - y
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/Form'
  /v1/jobs/{id}/result:
    get:
      operationId: get_result
      summary: Fetch the coordinates
      tags:
      - results
      parameters:
      - $ref: '#/components/parameters/id'
      - $ref: '#/components/parameters/Prefer'
      - name: format
        in: query
        description: 'The result''s format. Default: `json`.'
        schema:
          type: string
          enum:
          - json
          - csv
          - npy
          - parquet
      - name: include
        in: query
        description: 'Further columns: each row''s quality, and the PCA map. Default: `()`.'
        schema:
          type: array
          items:
            type: string
            enum:
            - point_quality
            - pca
          minItems: 0
          maxItems: 2
      - name: escape
        in: query
        description: 'In CSV, put an apostrophe before text that a spreadsheet would run as a formula. Default:
          `true`.'
        schema:
          type: boolean
      - name: wait
        in: query
        description: Hold the request for up to this many seconds, until the job ends.
        schema:
          type: number
          minimum: 0
          maximum: 60
      responses:
        '200':
          description: Coordinates in the input's row order.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Result'
            text/csv:
              schema:
                type: string
                format: binary
            application/x-npy:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '406':
          $ref: '#/components/responses/NotAcceptable'
        '409':
          $ref: '#/components/responses/Conflict'
        '414':
          $ref: '#/components/responses/UrlTooLong'
        '422':
          $ref: '#/components/responses/Invalid'
        '429':
          $ref: '#/components/responses/TooMany'
        '503':
          $ref: '#/components/responses/Unavailable'
  /v1/jobs/{id}/preview:
    get:
      operationId: get_preview
      summary: Fetch a sample of the map as it stands
      tags:
      - results
      parameters:
      - $ref: '#/components/parameters/id'
      responses:
        '200':
          description: The sample.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Preview'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '414':
          $ref: '#/components/responses/UrlTooLong'
        '422':
          $ref: '#/components/responses/Invalid'
        '503':
          $ref: '#/components/responses/Unavailable'
  /v1/jobs/{id}/plot:
    get:
      operationId: get_plot
      summary: Draw the map
      tags:
      - results
      parameters:
      - $ref: '#/components/parameters/id'
      - $ref: '#/components/parameters/Prefer'
      - name: format
        in: query
        description: 'The picture''s format. Default: `png`.'
        schema:
          type: string
          enum:
          - png
          - svg
      - name: color
        in: query
        description: The label column to colour by, or point_quality, novelty or none. By default, input.color_column.
        schema:
          type: string
          minLength: 1
          maxLength: 1000
      - name: color_as
        in: query
        description: 'Whether a column of numbers names classes or lies on a scale. Default: `auto`.'
        schema:
          type: string
          enum:
          - auto
          - classes
          - numbers
      - name: compare
        in: query
        description: Draw this baseline beside the map.
        schema:
          type: string
          enum:
          - pca
      - name: wait
        in: query
        description: Hold the request for up to this many seconds, until the job ends.
        schema:
          type: number
          minimum: 0
          maximum: 60
      responses:
        '200':
          description: The picture.
          content:
            image/png:
              schema:
                type: string
                format: binary
            image/svg+xml:
              schema:
                type: string
                format: binary
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '414':
          $ref: '#/components/responses/UrlTooLong'
        '422':
          $ref: '#/components/responses/Invalid'
        '429':
          $ref: '#/components/responses/TooMany'
        '503':
          $ref: '#/components/responses/Unavailable'
  /healthz:
    get:
      operationId: get_health
      summary: Ask whether the API is alive
      tags:
      - operations
      responses:
        '200':
          description: It is.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
      security: []
  /readyz:
    get:
      operationId: get_readiness
      summary: Ask whether Redis answers and a worker is warm
      tags:
      - operations
      responses:
        '200':
          description: It is.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '503':
          $ref: '#/components/responses/Unavailable'
      security: []
  /metrics:
    get:
      operationId: get_metrics
      summary: Read the metrics
      tags:
      - operations
      responses:
        '200':
          description: Prometheus's text format.
          content:
            text/plain:
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '503':
          $ref: '#/components/responses/Unavailable'
components:
  schemas:
    Params:
      type: object
      properties:
        algorithm:
          type: string
          enum:
          - tsne
          - sne
          - symmetric_sne
          - pca
          description: t-SNE, one of its two Gaussian forerunners, or the linear baseline.
          default: tsne
        n_components:
          type: integer
          minimum: 2
          maximum: 3
          description: The map's dimensions.
          default: 2
        perplexity:
          anyOf:
          - type: string
            enum:
            - auto
          - type: number
            minimum: 1
            maximum: 10000
          - type: array
            items:
              type: number
              minimum: 1
              maximum: 10000
            minItems: 1
            maxItems: 8
          description: About how many neighbours each row attends to; a list blends several scales. auto is 30,
            lowered to fit a small input.
          default: auto
        metric:
          type: string
          enum:
          - euclidean
          - cosine
          - correlation
          - manhattan
          - chebyshev
          - hamming
          - jaccard
          - precomputed
          description: The distance between rows. precomputed takes a square matrix of distances, or a sparse graph.
          default: euclidean
        init:
          anyOf:
          - type: string
            enum:
            - auto
            - pca
            - random
            - spectral
          - type: array
            items:
              type: array
              items:
                type: number
              minItems: 2
              maxItems: 3
            minItems: 1
          - type: string
            enum:
            - given
            description: More than 2,000 points were sent.
          description: The starting layout, or its coordinates. auto is pca, or spectral where there are no features.
          default: auto
        method:
          type: string
          enum:
          - auto
          - exact
          - barnes_hut
          - fft
          description: 'How repulsion is summed: over all pairs, by a tree, or on a mesh (2-D only).'
          default: auto
        max_iter:
          anyOf:
          - type: string
            enum:
            - auto
          - type: integer
            minimum: 1
            maximum: 100000
          description: All iterations, the exaggerated ones included. Every one of them runs.
          default: auto
        learning_rate:
          anyOf:
          - type: string
            enum:
            - auto
          - type: number
            minimum: 1.0e-06
            maximum: 1000000000
          description: auto is a schedule; a number is a constant rate with the classic momentum, in scikit-learn's
            units.
          default: auto
        early_exaggeration:
          anyOf:
          - type: string
            enum:
            - auto
          - type: number
            minimum: 1
            maximum: 1000
          description: The factor on attraction while clusters form. auto is 12 for t-SNE.
          default: auto
        exaggeration:
          type: number
          minimum: 0.1
          maximum: 1000
          description: The factor on attraction afterwards. Above 1, clusters are tighter.
          default: 1
        dof:
          type: number
          minimum: 0.1
          maximum: 100
          description: t-SNE's kernel is (1 + d²/dof)^-dof. Below 1, clusters split more finely.
          default: 1
        standardize:
          type: boolean
          description: Scale each column to unit variance first.
          default: false
        pca_components:
          description: Reduce to this many principal components before the search.
          anyOf:
          - type: integer
            minimum: 1
            maximum: 1000
          - type: string
            enum:
            - none
          - type: 'null'
        random_state:
          type: integer
          minimum: 0
          maximum: 4294967295
          description: The seed. The same request gives the same bytes.
          default: 0
        align_to:
          type: string
          description: The map that a refit started from.
    Record:
      type: object
      additionalProperties: true
    SparseMatrix:
      type: object
      description: The parts of a CSR matrix, as SciPy names them.
      required:
      - data
      - indices
      - indptr
      - shape
      properties:
        data:
          type: array
          items:
            type: number
        indices:
          type: array
          items:
            type: integer
        indptr:
          type: array
          items:
            type: integer
        shape:
          type: array
          items:
            type: integer
          minItems: 2
          maxItems: 2
    Form:
      type: object
      description: Any parameter may be a further field.
      properties:
        file:
          type: string
          format: binary
          description: The data, in any format.
        metadata:
          type: string
          format: binary
          description: A table of ids and labels, with a row for each row of data.
    FitRequest:
      type: object
      properties:
        data:
          description: 'The rows: lists of numbers, records, or a sparse matrix.'
          anyOf:
          - type: array
            items:
              type: array
              items:
                type:
                - number
                - 'null'
          - type: array
            items:
              $ref: '#/components/schemas/Record'
          - $ref: '#/components/schemas/SparseMatrix'
        ids:
          type: array
          items:
            type:
            - string
            - integer
          description: An id for each row.
        labels:
          description: A label for each row, or an object of such lists by name.
          anyOf:
          - type: array
            items:
              type:
              - string
              - number
              - boolean
              - 'null'
          - type: object
            additionalProperties:
              type: array
              items:
                type:
                - string
                - number
                - boolean
                - 'null'
        algorithm:
          type: string
          enum:
          - tsne
          - sne
          - symmetric_sne
          - pca
          description: 't-SNE, one of its two Gaussian forerunners, or the linear baseline. Default: `tsne`.'
        n_components:
          type: integer
          minimum: 2
          maximum: 3
          description: 'The map''s dimensions. Default: `2`.'
        perplexity:
          anyOf:
          - type: string
            enum:
            - auto
          - type: number
            minimum: 1
            maximum: 10000
          - type: array
            items:
              type: number
              minimum: 1
              maximum: 10000
            minItems: 1
            maxItems: 8
          description: 'About how many neighbours each row attends to; a list blends several scales. auto is 30,
            lowered to fit a small input. Default: `auto`.'
        metric:
          type: string
          enum:
          - euclidean
          - cosine
          - correlation
          - manhattan
          - chebyshev
          - hamming
          - jaccard
          - precomputed
          description: 'The distance between rows. precomputed takes a square matrix of distances, or a sparse graph.
            Default: `euclidean`.'
        init:
          anyOf:
          - type: string
            enum:
            - auto
            - pca
            - random
            - spectral
          - type: array
            items:
              type: array
              items:
                type: number
              minItems: 2
              maxItems: 3
            minItems: 1
          description: 'The starting layout, or its coordinates. auto is pca, or spectral where there are no features.
            Default: `auto`.'
        method:
          type: string
          enum:
          - auto
          - exact
          - barnes_hut
          - fft
          description: 'How repulsion is summed: over all pairs, by a tree, or on a mesh (2-D only). Default: `auto`.'
        max_iter:
          anyOf:
          - type: string
            enum:
            - auto
          - type: integer
            minimum: 1
            maximum: 100000
          description: 'All iterations, the exaggerated ones included. Every one of them runs. Default: `auto`.'
        learning_rate:
          anyOf:
          - type: string
            enum:
            - auto
          - type: number
            minimum: 1.0e-06
            maximum: 1000000000
          description: 'auto is a schedule; a number is a constant rate with the classic momentum, in scikit-learn''s
            units. Default: `auto`.'
        early_exaggeration:
          anyOf:
          - type: string
            enum:
            - auto
          - type: number
            minimum: 1
            maximum: 1000
          description: 'The factor on attraction while clusters form. auto is 12 for t-SNE. Default: `auto`.'
        exaggeration:
          type: number
          minimum: 0.1
          maximum: 1000
          description: 'The factor on attraction afterwards. Above 1, clusters are tighter. Default: `1`.'
        dof:
          type: number
          minimum: 0.1
          maximum: 100
          description: 't-SNE''s kernel is (1 + d²/dof)^-dof. Below 1, clusters split more finely. Default: `1`.'
        standardize:
          type: boolean
          description: 'Scale each column to unit variance first. Default: `false`.'
        pca_components:
          description: Reduce to this many principal components before the search.
          anyOf:
          - type: integer
            minimum: 1
            maximum: 1000
          - type: string
            enum:
            - none
          - type: 'null'
        random_state:
          type: integer
          minimum: 0
          maximum: 4294967295
          description: 'The seed. The same request gives the same bytes. Default: `0`.'
        name:
          description: Your own title for the job.
          anyOf:
          - type: string
            minLength: 1
            maxLength: 200
          - type: 'null'
        ttl:
          description: Seconds to keep the job once it has ended, or forever. By default it is kept 7 days, and
            using its map or its data renews that.
          anyOf:
          - type: integer
            minimum: 1
            maximum: 315360000
          - type: string
            enum:
            - forever
          - type: 'null'
        keep_data:
          type: boolean
          description: 'false drops the input once the job ends, and with it transform and data_from. Default: `true`.'
        data_from:
          description: 'A job''s id: use its data again, with no upload.'
          anyOf:
          - type: string
            minLength: 1
            maxLength: 64
          - type: 'null'
        align_to:
          description: 'A job''s id: keep that map''s layout, matching rows by id, or else by equal values. Parameters
            that are not given are taken from that map.'
          anyOf:
          - type: string
            minLength: 1
            maxLength: 64
          - type: 'null'
        input_format:
          description: The file's format. By default it is recognised from the content.
          anyOf:
          - type: string
            enum:
            - csv
            - tsv
            - text
            - word2vec
            - glove
            - arff
            - libsvm
            - json
            - jsonl
            - npy
            - npz
            - parquet
            - arrow
            - mtx
            - h5ad
            - xlsx
            - xls
            - ods
            - mat
            - safetensors
            - word2vec_binary
          - type: 'null'
        encoding:
          description: A text file's encoding, such as gbk or cp1252.
          anyOf:
          - type: string
            minLength: 1
            maxLength: 40
          - type: 'null'
        header:
          description: Whether the table's first row names its columns.
          anyOf:
          - type: boolean
          - type: 'null'
        skip_rows:
          description: The number of lines above the table, blank ones included.
          anyOf:
          - type: integer
            minimum: 0
            maximum: 1000000
          - type: 'null'
        delimiter:
          description: 'What separates a text table''s values: one character, tab or space.'
          anyOf:
          - type: string
            minLength: 1
            maxLength: 5
          - type: 'null'
        decimal:
          description: The decimal mark.
          anyOf:
          - type: string
            enum:
            - .
            - ','
          - type: 'null'
        id_column:
          description: The column that identifies the rows, by name or by position from 0; or none.
          anyOf:
          - type: string
            minLength: 1
            maxLength: 1000
          - type: integer
          - type: 'null'
        label_columns:
          description: Columns to carry to the result as labels, by name or by position from 0.
          anyOf:
          - type: array
            items:
              anyOf:
              - type: string
                minLength: 1
                maxLength: 1000
              - type: integer
            minItems: 0
            maxItems: 100000
          - type: 'null'
        columns:
          description: The only columns to use as features.
          anyOf:
          - type: array
            items:
              anyOf:
              - type: string
                minLength: 1
                maxLength: 1000
              - type: integer
            minItems: 0
            maxItems: 100000
          - type: 'null'
        exclude_columns:
          description: Columns to leave out altogether.
          anyOf:
          - type: array
            items:
              anyOf:
              - type: string
                minLength: 1
                maxLength: 1000
              - type: integer
            minItems: 0
            maxItems: 100000
          - type: 'null'
        matrix:
          description: The sheet, array, vector field, layer or obsm entry that holds the data.
          anyOf:
          - type: string
            minLength: 1
            maxLength: 1000
          - type: 'null'
        transpose:
          type: boolean
          description: 'Embed the file''s columns instead of its rows. Default: `false`.'
        missing:
          type: string
          enum:
          - error
          - drop
          - mean
          description: 'What to do about an empty or NaN value: refuse the file, drop its row, or use its column''s
            mean. Default: `error`.'
        wait:
          description: Hold the request for up to this many seconds, until the job ends.
          anyOf:
          - type: number
            minimum: 0
            maximum: 60
          - type: 'null'
        dry_run:
          type: boolean
          description: 'Read and check the request and estimate it, but queue nothing. Default: `false`.'
      additionalProperties: false
    TransformRequest:
      type: object
      properties:
        data:
          description: 'The rows: lists of numbers, records, or a sparse matrix.'
          anyOf:
          - type: array
            items:
              type: array
              items:
                type:
                - number
                - 'null'
          - type: array
            items:
              $ref: '#/components/schemas/Record'
          - $ref: '#/components/schemas/SparseMatrix'
        ids:
          type: array
          items:
            type:
            - string
            - integer
          description: An id for each row.
        labels:
          description: A label for each row, or an object of such lists by name.
          anyOf:
          - type: array
            items:
              type:
              - string
              - number
              - boolean
              - 'null'
          - type: object
            additionalProperties:
              type: array
              items:
                type:
                - string
                - number
                - boolean
                - 'null'
        name:
          description: Your own title for the job.
          anyOf:
          - type: string
            minLength: 1
            maxLength: 200
          - type: 'null'
        ttl:
          description: Seconds to keep the job once it has ended, or forever. By default it is kept 7 days, and
            using its map or its data renews that.
          anyOf:
          - type: integer
            minimum: 1
            maximum: 315360000
          - type: string
            enum:
            - forever
          - type: 'null'
        keep_data:
          type: boolean
          description: 'false drops the input once the job ends, and with it transform and data_from. Default: `true`.'
        input_format:
          description: The file's format. By default it is recognised from the content.
          anyOf:
          - type: string
            enum:
            - csv
            - tsv
            - text
            - word2vec
            - glove
            - arff
            - libsvm
            - json
            - jsonl
            - npy
            - npz
            - parquet
            - arrow
            - mtx
            - h5ad
            - xlsx
            - xls
            - ods
            - mat
            - safetensors
            - word2vec_binary
          - type: 'null'
        encoding:
          description: A text file's encoding, such as gbk or cp1252.
          anyOf:
          - type: string
            minLength: 1
            maxLength: 40
          - type: 'null'
        header:
          description: Whether the table's first row names its columns.
          anyOf:
          - type: boolean
          - type: 'null'
        skip_rows:
          description: The number of lines above the table, blank ones included.
          anyOf:
          - type: integer
            minimum: 0
            maximum: 1000000
          - type: 'null'
        delimiter:
          description: 'What separates a text table''s values: one character, tab or space.'
          anyOf:
          - type: string
            minLength: 1
            maxLength: 5
          - type: 'null'
        decimal:
          description: The decimal mark.
          anyOf:
          - type: string
            enum:
            - .
            - ','
          - type: 'null'
        id_column:
          description: The column that identifies the rows, by name or by position from 0; or none.
          anyOf:
          - type: string
            minLength: 1
            maxLength: 1000
          - type: integer
          - type: 'null'
        label_columns:
          description: Columns to carry to the result as labels, by name or by position from 0.
          anyOf:
          - type: array
            items:
              anyOf:
              - type: string
                minLength: 1
                maxLength: 1000
              - type: integer
            minItems: 0
            maxItems: 100000
          - type: 'null'
        columns:
          description: The only columns to use as features.
          anyOf:
          - type: array
            items:
              anyOf:
              - type: string
                minLength: 1
                maxLength: 1000
              - type: integer
            minItems: 0
            maxItems: 100000
          - type: 'null'
        exclude_columns:
          description: Columns to leave out altogether.
          anyOf:
          - type: array
            items:
              anyOf:
              - type: string
                minLength: 1
                maxLength: 1000
              - type: integer
            minItems: 0
            maxItems: 100000
          - type: 'null'
        matrix:
          description: The sheet, array, vector field, layer or obsm entry that holds the data.
          anyOf:
          - type: string
            minLength: 1
            maxLength: 1000
          - type: 'null'
        transpose:
          type: boolean
          description: 'Embed the file''s columns instead of its rows. Default: `false`.'
        missing:
          type: string
          enum:
          - error
          - drop
          - mean
          description: 'What to do about an empty or NaN value: refuse the file, drop its row, or use its column''s
            mean. Default: `error`.'
        wait:
          description: Hold the request for up to this many seconds, until the job ends.
          anyOf:
          - type: number
            minimum: 0
            maximum: 60
          - type: 'null'
        dry_run:
          type: boolean
          description: 'Read and check the request and estimate it, but queue nothing. Default: `false`.'
      additionalProperties: false
    FieldError:
      type: object
      properties:
        field:
          type:
          - string
          - 'null'
          description: The parameter or part.
        code:
          type: string
        detail:
          type: string
        row:
          type:
          - integer
          - 'null'
        column:
          description: The column's name, or its number.
      required:
      - code
      - detail
      - field
      additionalProperties: false
    Problem:
      type: object
      properties:
        type:
          type: string
        title:
          type: string
        status:
          type: integer
        code:
          type: string
          description: 'Stable: branch on this.'
        detail:
          type: string
          description: What is wrong, where, and what to do.
        errors:
          type: array
          items:
            $ref: '#/components/schemas/FieldError'
        request_id:
          type: string
          description: Finds the request in the log.
      required:
      - code
      - detail
      - errors
      - request_id
      - status
      - title
      - type
      additionalProperties: false
    MetadataMatch:
      type: object
      properties:
        by:
          type: string
          enum:
          - column
          - position
        data_column:
          type:
          - string
          - 'null'
          description: Null by position, or if the ids are a transposed header.
        metadata_column:
          type:
          - string
          - 'null'
          description: Null by position.
      required:
      - by
      - data_column
      - metadata_column
      additionalProperties: false
    Input:
      type: object
      properties:
        n_rows:
          type: integer
        n_features:
          type: integer
        input_format:
          type: string
        sparse:
          type: boolean
        has_metadata:
          type: boolean
        metadata_match:
          description: How the metadata's rows were matched to the data's.
          anyOf:
          - $ref: '#/components/schemas/MetadataMatch'
          - type: 'null'
        distances:
          type:
          - boolean
          - 'null'
          description: Whether the data was read as distances between its rows.
        given:
          type: object
          description: The reading parameters that the caller gave, or that align_to passed on.
          additionalProperties: {}
        id_column:
          type:
          - string
          - 'null'
        label_columns:
          type: array
          items:
            type: string
        color_column:
          type:
          - string
          - 'null'
          description: The label that colours the map by default.
        scale_columns:
          type:
          - array
          - 'null'
          description: The labels whose numbers lie on a scale.
          items:
            type: string
        feature_columns:
          type:
          - array
          - 'null'
          description: The first 1,000; null if they have no names.
          items:
            type: string
        excluded_columns:
          type: array
          items:
            type: string
        n_dropped_rows:
          type: integer
        dropped_rows:
          type: array
          description: The first 1,000 that missing=drop left out.
          items:
            type: integer
      required:
      - dropped_rows
      - excluded_columns
      - feature_columns
      - given
      - has_metadata
      - id_column
      - input_format
      - label_columns
      - n_dropped_rows
      - n_features
      - n_rows
      - sparse
      additionalProperties: true
    Notice:
      type: object
      properties:
        code:
          type: string
        message:
          type: string
      required:
      - code
      - message
      additionalProperties: false
    Estimate:
      type: object
      properties:
        seconds:
          type: number
        memory_bytes:
          type: integer
      required:
      - memory_bytes
      - seconds
      additionalProperties: false
    DryRun:
      type: object
      properties:
        input:
          $ref: '#/components/schemas/Input'
        given:
          description: The fit's parameters as they were asked for. The rest were left to us.
          $ref: '#/components/schemas/Params'
        params:
          description: Every value in effect, with each `auto` settled.
          $ref: '#/components/schemas/Params'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
        estimate:
          $ref: '#/components/schemas/Estimate'
      required:
      - estimate
      - given
      - input
      - params
      - warnings
      additionalProperties: false
    Progress:
      type: object
      properties:
        stage:
          type: string
        fraction:
          type: number
          description: Of the whole job, from 0 to 1.
        eta_seconds:
          type:
          - number
          - 'null'
      required:
      - eta_seconds
      - fraction
      - stage
      additionalProperties: false
    Scores:
      type: object
      properties:
        neighbor_recall:
          type:
          - number
          - 'null'
          description: The share of each row's 10 nearest neighbours that is kept.
        trustworthiness:
          type:
          - number
          - 'null'
          description: Near 1 if neighbours on the map are near in the data.
        global_correlation:
          type:
          - number
          - 'null'
          description: The rank correlation of distances, in the data and here.
      additionalProperties: false
    Alignment:
      type: object
      properties:
        shared_rows:
          type: integer
        median_shift:
          type:
          - number
          - 'null'
          description: How far the shared rows moved, as a share of the map's width.
        p90_shift:
          type:
          - number
          - 'null'
      required:
      - median_shift
      - p90_shift
      - shared_rows
      additionalProperties: false
    Quality:
      type: object
      properties:
        neighbor_recall:
          type:
          - number
          - 'null'
          description: The share of each row's 10 nearest neighbours that is kept.
        trustworthiness:
          type:
          - number
          - 'null'
          description: Near 1 if neighbours on the map are near in the data.
        global_correlation:
          type:
          - number
          - 'null'
          description: The rank correlation of distances, in the data and here.
        kl_divergence:
          type:
          - number
          - 'null'
        search_recall:
          type:
          - number
          - 'null'
          description: The share of the ten nearest that the search found.
        search_weight:
          type:
          - number
          - 'null'
          description: The share of the true affinities that lies on what it found.
        pca:
          description: The scores of PCA on the same data.
          anyOf:
          - $ref: '#/components/schemas/Scores'
          - type: 'null'
        alignment:
          description: With align_to.
          anyOf:
          - $ref: '#/components/schemas/Alignment'
          - type: 'null'
      additionalProperties: false
    Failure:
      type: object
      properties:
        code:
          type: string
        detail:
          type: string
      required:
      - code
      - detail
      additionalProperties: false
    Result:
      type: object
      properties:
        embedding:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
        ids:
          type:
          - array
          - 'null'
          items: {}
        labels:
          type: object
          description: A list for each label column.
          additionalProperties:
            type: array
            items: {}
        point_quality:
          type:
          - array
          - 'null'
          description: With include=point_quality.
          items:
            type:
            - number
            - 'null'
        pca:
          type:
          - array
          - 'null'
          description: With include=pca.
          items:
            type: array
            items:
              type:
              - number
              - 'null'
        novelty:
          type:
          - array
          - 'null'
          description: Of a transform, from 0 to 1.
          items:
            type:
            - number
            - 'null'
        is_outlier:
          type:
          - array
          - 'null'
          description: Of a transform.
          items:
            type:
            - boolean
            - 'null'
      required:
      - embedding
      - ids
      - labels
      additionalProperties: false
    Job:
      type: object
      properties:
        id:
          type: string
        kind:
          type: string
          enum:
          - fit
          - transform
        status:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
        name:
          type:
          - string
          - 'null'
        parent_id:
          type:
          - string
          - 'null'
          description: The map of a transform, or the job in align_to or data_from.
        input:
          $ref: '#/components/schemas/Input'
        given:
          description: The fit's parameters as they were asked for. The rest were left to us.
          $ref: '#/components/schemas/Params'
        params:
          description: Every value in effect, with each `auto` settled.
          $ref: '#/components/schemas/Params'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
        attempt:
          type: integer
          description: Rises when a worker is lost and another takes over.
        queue_position:
          type:
          - integer
          - 'null'
          description: From 1, while the job is queued.
        progress:
          $ref: '#/components/schemas/Progress'
        quality:
          description: Once a fit has succeeded.
          anyOf:
          - $ref: '#/components/schemas/Quality'
          - type: 'null'
        timings:
          type: object
          description: Seconds in each stage.
          additionalProperties:
            type: number
        error:
          description: Why the job failed.
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        stored_bytes:
          type: integer
        created_at:
          type: string
          format: date-time
        started_at:
          type:
          - string
          - 'null'
          format: date-time
        finished_at:
          type:
          - string
          - 'null'
          format: date-time
        expires_at:
          type:
          - string
          - 'null'
          format: date-time
          description: Null until the job ends, and with ttl=forever.
        links:
          type: object
          description: The paths of self, result, preview, plot, cancel, transform.
          additionalProperties:
            type: string
        result:
          description: Only in a 201, and only if the job succeeded.
          anyOf:
          - $ref: '#/components/schemas/Result'
          - type: 'null'
      required:
      - attempt
      - created_at
      - error
      - expires_at
      - finished_at
      - given
      - id
      - input
      - kind
      - links
      - name
      - params
      - parent_id
      - progress
      - quality
      - queue_position
      - started_at
      - status
      - stored_bytes
      - timings
      - warnings
      additionalProperties: false
    JobList:
      type: object
      properties:
        jobs:
          type: array
          items:
            $ref: '#/components/schemas/Job'
        next_cursor:
          type:
          - string
          - 'null'
          description: Null on the last page.
      required:
      - jobs
      - next_cursor
      additionalProperties: false
    Preview:
      type: object
      properties:
        rows:
          type: array
          description: Up to 5,000 rows of the input, from 0; none at first.
          items:
            type: integer
        embedding:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
        labels:
          type: object
          description: A list for each label column.
          additionalProperties:
            type: array
            items: {}
      required:
      - embedding
      - labels
      - rows
      additionalProperties: false
    Health:
      type: object
      properties:
        status:
          type: string
      required:
      - status
      additionalProperties: false
  responses:
    BadRequest:
      description: The request is malformed, or its body was cut off.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Unauthorized:
      description: Keys are set, and the request has none of them.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Forbidden:
      description: No keys are set, and Host or Origin is foreign.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    NotFound:
      description: 'No such job: it has expired, was deleted, or is another owner''s.'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    NotAcceptable:
      description: Accept allows none of the formats.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Conflict:
      description: The job has not succeeded, or no longer has what is needed.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    TooLarge:
      description: The body, or what it decodes to, is past a limit.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    UrlTooLong:
      description: 'The URL is too long: send long parameters in the body.'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Invalid:
      description: The data or a parameter cannot be used.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    TooMany:
      description: Too many jobs are queued, or too many requests are waiting.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
      headers:
        Retry-After:
          description: Seconds to wait.
          required: true
          schema:
            type: integer
    Unavailable:
      description: Redis is away or full, or the service is busy.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
      headers:
        Retry-After:
          description: Seconds to wait.
          required: true
          schema:
            type: integer
  parameters:
    id:
      name: id
      description: The job's id.
      schema:
        type: string
      in: path
      required: true
    Prefer:
      name: Prefer
      description: '`wait=N` holds the request until the job ends, for up to 60 seconds. On a POST, `return=minimal`
        leaves the result out of the answer.'
      schema:
        type: string
      in: header
    Idempotency-Key:
      name: Idempotency-Key
      description: Repeating a request under the same key returns the same job, for as long as that job is kept.
      schema:
        type: string
        minLength: 1
        maxLength: 255
      in: header
  securitySchemes:
    key:
      type: http
      scheme: bearer
